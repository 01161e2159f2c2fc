"""The checks that every engine's capacity makes, of its own fields and of a model."""


def check_ranges(capacity: object, *ranges: tuple[str, int, int]) -> None:
    """Each range is a field's name, its least value and its greatest."""
    for name, low, high in ranges:
        if not low <= getattr(capacity, name) <= high:
            raise ValueError(f"{name} must lie between {low} and {high}")


def check_powers_of_two(capacity: object, *names: str) -> None:
    for name in names:
        if getattr(capacity, name).bit_count() != 1:
            raise ValueError(f"{name} must be a power of two")


def first_exceeded(*limits: tuple[str, int, int, str]) -> str | None:
    """Each limit is what is counted, how many a model needs and a core holds, and what to train
    with instead."""
    for what, needed, held, remedy in limits:
        if needed > held:
            return (
                f"the model has {needed:,} {what} and this device holds {held:,}; "
                f"train with {remedy}, or build a larger core"
            )
    return None
