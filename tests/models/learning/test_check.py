from tests.models.learning.blobs import first_model, flows, follow, recall, started, teach
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest


def test_wrong_labels_for_an_old_class_are_refused_and_honest_ones_learnt():
    learner = started()
    teach(learner, flows(1, normal=150), ["flood"] * 150)
    teach(learner, flows(2, scan=10))
    update = learner.update()
    assert "rows of 'normal'" in update.refused
    assert update.new_classes == ("scan",)
    assert min(recall(learner.model, name) for name in ("normal", "flood", "scan")) > 0.95
    assert (len(learner.buffer), len(learner.model.exemplars)) == (280, 130)


def test_wrong_labels_a_few_at_a_time_do_not_add_up():
    learner, refusals = started(), 0
    for seed in range(60):
        teach(learner, flows(seed, normal=4), ["flood"] * 4)
        refusals += bool(learner.update().refused)
    assert refusals
    assert recall(learner.model, "normal") > 0.85


def test_a_new_name_cannot_take_over_an_old_class():
    learner = started()
    teach(learner, flows(1, normal=300), ["typo"] * 300)
    assert learner.update().refused
    assert recall(learner.model, "normal") > 0.95


def test_a_forest_too_small_for_the_old_classes_is_refused():
    learner = started(model := first_model(normal=60, flood=60, scan=60), trees=1, nodes=3)
    teach(learner, flows(1, stealth=5))
    assert learner.update().refused
    assert learner.model is model


def test_a_new_class_that_overlaps_an_old_one_is_learnt():
    course = follow(first_model(), [flows(1, normal=2000, lag=6000)])
    assert course.totals.refusals == 0
    assert min(recall(course.model, "lag"), recall(course.model, "flood")) > 0.7


def test_a_first_model_that_knows_noise_by_heart_does_not_block_learning():
    options = ForestOptions(trees=8, splitting="random", validation=0)
    noisy = flows(0, normal=300, flood=300)
    noisy.target[::4] = 1 - noisy.target[::4]
    learner = started(train_forest(noisy, options))
    teach(learner, flows(1, scan=10))
    assert learner.update() == (True, None, None, ("scan",))


def test_drift_is_learnt_and_the_old_traffic_is_still_known():
    model, shift = first_model(), (-6, -6, 0, 5)
    course = follow(model, [flows(1, shift, normal=3000, flood=3000)])
    assert recall(model, "flood", shift) < 0.1
    assert course.totals.refusals == 0
    assert min(recall(course.model, name, by) for name in model.classes for by in (0, shift)) > 0.9


def test_a_swap_that_new_labels_show_to_be_harmful_is_rolled_back():
    learner, unexplored = started(model := first_model()), (0, 0, 0, -7)
    teach(learner, flows(1, unexplored, normal=12), ["flood"] * 12)
    assert not learner.update().refused
    teach(learner, flows(2, unexplored, normal=12))
    assert "12 wrong and 0 right" in learner.update().rolled_back
    assert learner.model is model
    learner.update(final=True)
    assert recall(learner.model, "normal", unexplored) > 0.95
