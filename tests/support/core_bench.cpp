// Drives any core's ports from arrays, with seeded stalls. core_bench.py loads this as a library.
#include <cstdint>
#include <cstring>
#include <random>

#include "Vcore.h"

namespace {

struct Beat {
    uint32_t user, last, after_writes;
};

struct Word {
    uint32_t data, bank, after_beats;
};

struct Verdict {
    uint32_t bank, cycle, lanes[sizeof(Vcore::m_axis_tdata) / 4];
};

}  // namespace

// A beat waits until `after_writes` image words have gone in, and an image word for `after_beats`
// beats. Returns the number of refused writes, or -1 after `patience` cycles without progress.
extern "C" int run(const Beat *beats, const uint32_t *data, uint32_t beat_count,
                   uint32_t beat_words, uint32_t *beat_cycles, const Word *words,
                   uint32_t word_count, Verdict *verdicts, uint32_t verdict_count, double sink_stall,
                   double source_stall, uint32_t seed, uint32_t false_start, uint32_t patience) {
    VerilatedContext context;
    context.randReset(2);
    context.randSeed(seed + 1);
    Vcore core(&context);
    std::mt19937 random(seed);
    auto stalls = [&](double share) { return std::bernoulli_distribution(share)(random); };
    auto edge = [&] {
        core.aclk = 1;
        core.eval();
        core.aclk = 0;
    };
    auto offer_beat = [&](uint32_t beat) {
        std::memcpy(&core.s_axis_tdata, data + size_t(beat) * beat_words, 4 * beat_words);
        core.s_axis_tuser = beats[beat].user;
        core.s_axis_tlast = beats[beat].last;
    };
    auto offer_word = [&](uint32_t word) {
        core.s_axis_load_tdata = words[word].data;
        core.s_axis_load_tuser = words[word].bank;
    };

    core.aclk = core.s_axis_tvalid = core.s_axis_load_tvalid = core.m_axis_tready = 0;
    core.aresetn = 0;
    core.eval();
    edge();
    core.aresetn = 1;

    // A false start sends the images, then records for that many cycles, and then a reset.
    for (uint32_t word = 0, beat = 0; false_start;) {
        bool loading = word < word_count;
        core.s_axis_load_tvalid = loading;
        core.s_axis_tvalid = !loading;
        if (loading) offer_word(word);
        else offer_beat(beat % beat_count);
        core.aresetn = loading || --false_start;
        core.eval();
        word += loading && core.s_axis_load_tready;
        beat += !loading && core.s_axis_tready;
        edge();
    }
    core.s_axis_tvalid = 0;
    core.aresetn = 1;

    uint32_t beat = 0, word = 0, verdict = 0, waited = 0;
    int refused = 0;
    // It runs on after the last verdict, so that one too many would show.
    for (uint32_t cycle = 0;; cycle++, waited++) {
        bool done = beat == beat_count && word == word_count && verdict == verdict_count;
        if (waited > (done ? 300u : patience)) return done ? refused : -1;
        if (!core.s_axis_tvalid && beat < beat_count && beats[beat].after_writes <= word &&
            !stalls(sink_stall)) {
            offer_beat(beat);
            core.s_axis_tvalid = 1;
        }
        if (!core.s_axis_load_tvalid && word < word_count && words[word].after_beats <= beat) {
            offer_word(word);
            core.s_axis_load_tvalid = 1;
        }
        core.m_axis_tready = !stalls(source_stall);
        core.eval();
        bool beat_taken = core.s_axis_tvalid && core.s_axis_tready;
        bool word_taken = core.s_axis_load_tvalid && core.s_axis_load_tready;
        refused += core.load_refused;
        if (core.m_axis_tvalid && core.m_axis_tready) {
            if (verdict == verdict_count) return -1;
            verdicts[verdict] = {core.m_axis_tuser, cycle};
            std::memcpy(verdicts[verdict++].lanes, &core.m_axis_tdata, sizeof(Verdict::lanes));
            waited = 0;
        }
        edge();
        if (beat_taken) beat_cycles[beat++] = cycle, core.s_axis_tvalid = 0, waited = 0;
        if (word_taken) word++, core.s_axis_load_tvalid = 0, waited = 0;
    }
}
