// Drives any core's ports from arrays, with seeded stalls. core_bench.py loads this as a library.
#include <cstdint>
#include <cstring>
#include <random>

#include "Vcore.h"

namespace {

struct Beat {
    uint32_t bank, last, after_writes;
};

struct Word {
    uint32_t data, bank, after_beats;
};

struct Verdict {
    uint32_t score, attack, bank, cycle;
};

}  // namespace

// A beat waits until `after_writes` image words have gone in, and an image word for `after_beats`
// beats. Returns the number of refused writes, or -1 if the core stopped making progress.
extern "C" int run(const Beat *beats, const uint32_t *data, uint32_t beat_count,
                   uint32_t beat_words, uint32_t *beat_cycles, const Word *words,
                   uint32_t word_count, Verdict *verdicts, uint32_t verdict_count, double sink_stall,
                   double source_stall, uint32_t seed) {
    VerilatedContext context;
    context.randReset(2);
    context.randSeed(seed + 1);
    Vcore core(&context);
    std::mt19937 random(seed);
    auto stalls = [&](double share) { return std::bernoulli_distribution(share)(random); };
    auto edge = [&] {
        core.sys_clk = 1;
        core.eval();
        core.sys_clk = 0;
    };

    core.sys_clk = core.sink_valid = core.image_valid = core.source_ready = 0;
    core.sys_rst = 1;
    core.eval();
    edge();
    core.sys_rst = 0;

    uint32_t beat = 0, word = 0, verdict = 0, waited = 0;
    int refused = 0;
    // It runs on after the last verdict, so that one too many would show.
    for (uint32_t cycle = 0;; cycle++, waited++) {
        bool done = beat == beat_count && word == word_count && verdict == verdict_count;
        if (waited > (done ? 300u : 20000u)) return done ? refused : -1;
        if (!core.sink_valid && beat < beat_count && beats[beat].after_writes <= word &&
            !stalls(sink_stall)) {
            std::memcpy(&core.sink_data, data + size_t(beat) * beat_words, 4 * beat_words);
            core.sink_bank = beats[beat].bank;
            core.sink_last = beats[beat].last;
            core.sink_valid = 1;
        }
        if (!core.image_valid && word < word_count && words[word].after_beats <= beat) {
            core.image_data = words[word].data;
            core.image_bank = words[word].bank;
            core.image_valid = 1;
        }
        core.source_ready = !stalls(source_stall);
        core.eval();
        bool beat_taken = core.sink_valid && core.sink_ready;
        bool word_taken = core.image_valid && core.image_ready;
        refused += core.refused;
        if (core.source_valid && core.source_ready) {
            if (verdict == verdict_count) return -1;
            verdicts[verdict++] = {core.source_score, core.source_attack, core.source_bank, cycle};
            waited = 0;
        }
        edge();
        if (beat_taken) beat_cycles[beat++] = cycle, core.sink_valid = 0, waited = 0;
        if (word_taken) word++, core.image_valid = 0, waited = 0;
    }
}
