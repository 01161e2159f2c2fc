/* DRAM and replay. This folder is compiled only for a SoC that has DRAM. */
#pragma once
#include "commands.h"

#define BURST_WORDS (BURST_BYTES / sizeof(uint32_t))

/* Initialise, level and test the memory, and put the outcome in the status. It always returns. */
void dram_start(void);

/* Wake the chip, find the settings of each lane, and hand it to the controller. */
bool dram_calibrate(struct lane lanes[LANES]);

/* Marsaglia's xorshift, for test patterns. The state is never zero. */
static inline uint32_t next_pattern(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    return *state ^= *state << 5;
}

/* Start bursts on their way to INBOX. Every word of them must be taken. */
static inline void dram_read(uint32_t address, uint32_t bursts)
{
    ENGINES_ROUTE = ROUTE_DRAM;
    DRAM_READER_ADDRESS = address;
    DRAM_READER_COUNT = bursts;
}

static inline void dram_finish_writing(void)
{
    while (!DRAM_WRITER_IDLE) {
    }
}

enum result command_store(struct request *request);
enum result command_upload(struct request *request);
enum result command_replay(struct request *request);
enum result command_poll(struct request *request);
enum result command_fetch(struct request *request);

/* End a pass that is running, after the record that is entering. */
void replay_stop(void);
/* If a pass has ended, count its records and check it. */
void replay_account(void);
