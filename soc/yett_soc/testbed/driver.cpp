// Clocks the testbed, and records its outputs each time that they change.
//
// Arguments: the file to write, and the most cycles to wait for a change. Each entry in the file is
// five 64-bit numbers: the cycle, then the four outputs.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Vyett_testbed.h"

// Long enough to see that the outputs stay as they are.
constexpr uint64_t CYCLES_AFTER_DONE = 1000;

int main(int, char **arguments) {
    FILE *trace = fopen(arguments[1], "wb");
    if (!trace) {
        perror(arguments[1]);
        return 1;
    }
    const uint64_t patience = strtoull(arguments[2], nullptr, 10);
    Vyett_testbed bed;
    std::array<uint64_t, 4> shown{};
    uint64_t changed = 0;
    for (uint64_t cycle = 0;; cycle++) {
        bed.clk = 0;
        bed.eval();
        const std::array<uint64_t, 4> now{bed.samples_done, bed.successes, bed.training_mode, bed.done};
        if (!cycle || now != shown) {
            fwrite(&cycle, sizeof cycle, 1, trace);
            fwrite(now.data(), sizeof now, 1, trace);
            fflush(trace);
            // Only a new sample is progress, so a design that runs wild still comes to an end.
            if (now[0] < shown[0]) break;
            if (now[0] > shown[0]) changed = cycle;
            shown = now;
        }
        if (cycle - changed > (bed.done ? CYCLES_AFTER_DONE : patience)) break;
        bed.clk = 1;
        bed.eval();
    }
    return ferror(trace) || fclose(trace);
}
