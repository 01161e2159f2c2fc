#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The pads of one BytePhy, and the file that is its far end. */
struct link {
    uint8_t *rx_valid, *rx_last, *rx_data, *tx_valid, *tx_ready, *tx_data;
    int file;
};

/* A system call in every cycle would cost more than the SoC does. */
#define POLL_CYCLES 64

/* Each runs once per cycle, after the rising edge, and returns whether a byte moved. */
bool ethernet_tick(struct link *link, uint64_t cycle);
bool serial_tick(struct link *link, uint64_t cycle);
bool console_tick(struct link *link);
