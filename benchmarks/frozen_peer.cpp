// Gives conifer's forest a record in every cycle, from records.bin, and writes the cycle and the
// score of each result to results.bin. The first record goes in at cycle 0.
#include <cstdint>
#include <cstdio>

#include "VBDTTop.h"

int main() {
    VBDTTop forest;
    FILE *records = fopen("records.bin", "rb"), *results = fopen("results.bin", "wb");
    for (uint32_t cycle = 0, idle = 0; idle < 100; cycle++) {
        forest.X_vld = fread(&forest.X, sizeof forest.X, 1, records);
        idle += !forest.X_vld;
        forest.clk = 0;
        forest.eval();
        uint32_t result[] = {cycle, forest.y};
        if (forest.y_vld) fwrite(result, sizeof result, 1, results);
        forest.clk = 1;
        forest.eval();
    }
    return fclose(results);
}
