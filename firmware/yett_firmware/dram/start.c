/* Brings the DRAM up at boot. Detection goes on without it if it fails. */
#include "console.h"
#include "dram.h"

#define TEST_SEED 0x59455454u
#define DENSE_BURSTS 64

/* The first bursts try every data pin, and one burst at each power of two every address pin. */
static uint32_t next_address(uint32_t address)
{
    return address < DENSE_BURSTS ? address + 1 : 2 * address;
}

static bool memory_holds_patterns(void)
{
    uint32_t state = TEST_SEED;
    for (uint32_t address = 0; address < DRAM_BURSTS; address = next_address(address)) {
        DRAM_WRITER_ADDRESS = address;
        for (uint32_t word = 0; word < BURST_WORDS; word++)
            REPLAY_TEST_WORD = next_pattern(&state);
        dram_finish_writing();
    }

    uint32_t wrong = 0;
    state = TEST_SEED;
    /* The dense part is read back to back, as a replay reads. */
    dram_read(0, DENSE_BURSTS);
    for (uint32_t address = 0; address < DRAM_BURSTS; address = next_address(address)) {
        if (address >= DENSE_BURSTS)
            dram_read(address, 1);
        for (uint32_t word = 0; word < BURST_WORDS; word++)
            wrong |= INBOX ^ next_pattern(&state);
    }
    return !wrong;
}

void dram_start(void)
{
    status.dram.bursts = DRAM_BURSTS;
    if (!dram_calibrate(status.dram.lanes)) {
        status.dram.state = DRAM_STATE_CALIBRATION_FAILED;
        console_text("DRAM failed its calibration\n");
    } else if (!memory_holds_patterns()) {
        status.dram.state = DRAM_STATE_TEST_FAILED;
        console_text("DRAM failed its memory test\n");
    } else {
        status.dram.state = DRAM_STATE_READY;
        console_text("DRAM is ready\n");
    }
}
