/* Wakes the chip and levels its reads, by commands sent past the controller.
 *
 * The ECP5's PHY has two settings for each byte lane. The delay places the gate on the chip's
 * strobe, and the bitslip picks which edges make up a burst. It cannot level writes. */
#include "dram.h"

/* 512 of the chip's clocks cover a mode register's time, its DLL's lock and a ZQ calibration. */
#define SHORTEST_STEP_CYCLES 256
#define COMMAND_CYCLES 32
#define SETTLE_CYCLES 256
#define PATTERNS 3
#define ATTEMPTS 8

#define ALL_LANES ((1u << LANES) - 1)
#define ACTIVATE (DFII_COMMAND_CS | DFII_COMMAND_RAS)
#define PRECHARGE (DFII_COMMAND_CS | DFII_COMMAND_RAS | DFII_COMMAND_WE)
#define WRITE (DFII_COMMAND_CS | DFII_COMMAND_CAS | DFII_COMMAND_WE | DFII_COMMAND_WREN)
#define READ (DFII_COMMAND_CS | DFII_COMMAND_CAS | DFII_COMMAND_RDEN)

/* The registers of one of the two phases in a cycle. Each carries half of a burst. */
#define PHASE(phase, name) \
    ((phase) ? &DRAM_CORE_DFII_PI1_##name : &DRAM_CORE_DFII_PI0_##name)

static uint32_t now(void)
{
    MAIN_LATCH_COUNTERS = 1;
    return (&COUNTER_CYCLES)[1];
}

static void pause(uint32_t cycles)
{
    for (uint32_t start = now(); now() - start < cycles;) {
    }
}

static void issue(uint32_t phase, uint32_t command, uint32_t bank, uint32_t address)
{
    *PHASE(phase, ADDRESS) = address;
    *PHASE(phase, BADDRESS) = bank;
    *PHASE(phase, COMMAND) = command;
    *PHASE(phase, COMMAND_ISSUE) = 1;
    pause(COMMAND_CYCLES);
}

static void initialise(void)
{
    static const struct step {
        uint32_t is_control, bits, bank, address, cycles;
    } steps[] = DRAM_INIT_STEPS;

    for (const struct step *step = steps; step < steps + sizeof steps / sizeof *steps; step++) {
        if (step->is_control)
            DRAM_CORE_DFII_CONTROL = step->bits;
        else
            issue(0, step->bits, step->bank, step->address);
        pause(step->cycles + SHORTEST_STEP_CYCLES);
    }
}

/* Selecting a lane pauses its strobe. Pausing all of them afterwards puts them back in step. */
static void adjust(uint32_t lane, volatile uint32_t *control)
{
    DRAM_PHY_DLY_SEL = 1u << lane;
    *control = 1;
    DRAM_PHY_DLY_SEL = 0;
    DRAM_PHY_DLY_SEL = ALL_LANES;
    DRAM_PHY_DLY_SEL = 0;
}

static void adjust_all(volatile uint32_t *control)
{
    for (uint32_t lane = 0; lane < LANES; lane++)
        adjust(lane, control);
}

/* The lanes that saw a strobe and read back a fresh pattern. */
static uint32_t try_pattern(void)
{
    static uint32_t tries;
    uint32_t state = 0x9e3779b9u * ++tries, pattern[BURST_WORDS];
    issue(0, ACTIVATE, 0, 0);
    for (uint32_t word = 0; word < BURST_WORDS; word++)
        PHASE(word / 2, WRDATA)[word % 2] = pattern[word] = next_pattern(&state);
    issue(PHY_WRPHASE, WRITE, 0, 0);
    DRAM_PHY_BURSTDET_CLR = 1;
    issue(PHY_RDPHASE, READ, 0, 0);
    issue(0, PRECHARGE, 0, 0);

    uint32_t wrong = 0, working = DRAM_PHY_BURSTDET_SEEN;
    for (uint32_t word = 0; word < BURST_WORDS; word++)
        wrong |= PHASE(word / 2, RDDATA)[word % 2] ^ pattern[word];
    /* A word holds two edges, each with a byte of every lane. */
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (wrong & 0x00ff00ffu << 8 * lane)
            working &= ~(1u << lane);
    return working;
}

static uint32_t working_lanes(void)
{
    uint32_t working = ALL_LANES;
    for (uint32_t pattern = 0; working && pattern < PATTERNS; pattern++)
        working &= try_pattern();
    return working;
}

/* For each lane, the middle of the longest run of delays that work with one bitslip. */
static void search(struct lane best[LANES])
{
    adjust_all(&DRAM_PHY_RDLY_DQ_BITSLIP_RST);
    for (uint32_t bitslip = 0; bitslip < PHY_BITSLIPS; bitslip++) {
        uint32_t runs[LANES] = {0};
        adjust_all(&DRAM_PHY_RDLY_DQ_RST);
        for (uint32_t delay = 0; delay < PHY_DELAYS; delay++) {
            uint32_t working = working_lanes();
            for (uint32_t lane = 0; lane < LANES; lane++) {
                uint32_t run = runs[lane] = working >> lane & 1 ? runs[lane] + 1 : 0;
                if (run > best[lane].window)
                    best[lane] = (struct lane){bitslip, delay - run / 2, run};
            }
            adjust_all(&DRAM_PHY_RDLY_DQ_INC);
        }
        adjust_all(&DRAM_PHY_RDLY_DQ_BITSLIP);
    }
}

static void step_to(uint32_t lane, volatile uint32_t *reset, volatile uint32_t *step, uint32_t to)
{
    for (uint32_t done = 0; done <= to; done++) {
        adjust(lane, done ? step : reset);
        pause(SETTLE_CYCLES);
    }
}

/* A strobe's gate does not always take a new setting at the first attempt. */
static bool settle(const struct lane lanes[LANES])
{
    uint32_t working = 0;
    for (uint32_t attempt = 0; working != ALL_LANES && attempt < ATTEMPTS; attempt++) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            if (working >> lane & 1)
                continue;
            step_to(lane, &DRAM_PHY_RDLY_DQ_BITSLIP_RST, &DRAM_PHY_RDLY_DQ_BITSLIP,
                    lanes[lane].bitslip);
            step_to(lane, &DRAM_PHY_RDLY_DQ_RST, &DRAM_PHY_RDLY_DQ_INC, lanes[lane].delay);
        }
        working = working_lanes();
    }
    return working == ALL_LANES;
}

bool dram_calibrate(struct lane lanes[LANES])
{
    initialise();
    search(lanes);
    bool settled = settle(lanes);
    DRAM_CORE_DFII_CONTROL = DFII_CONTROL_SEL;
    return settled;
}
