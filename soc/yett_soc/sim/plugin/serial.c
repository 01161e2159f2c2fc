/* The UARTs. They run far faster than a real one, but like one they never wait. */
#include <unistd.h>

#include "links.h"

static void transmit(int file, const uint8_t *bytes, size_t count)
{
    /* With nobody listening, the bytes are lost, as on a wire. */
    ssize_t ignored = write(file, bytes, count);
    (void)ignored;
}

bool serial_tick(struct link *link, uint64_t cycle)
{
    static uint8_t received[256], sent[POLL_CYCLES];
    static ssize_t received_count, received_next;
    static size_t sent_count;
    static bool accepting;

    bool polling = cycle % POLL_CYCLES == 0;
    bool moved = accepting && *link->tx_valid;
    if (moved)
        sent[sent_count++] = *link->tx_data;
    if (polling && sent_count) {
        transmit(link->file, sent, sent_count);
        sent_count = 0;
    }

    bool byte_time = cycle % UART_CYCLES_PER_BYTE == 0;
    /* The PHY registers tx_ready, so it takes effect in the next cycle. */
    accepting = byte_time;
    *link->tx_ready = accepting;
    if (byte_time && received_next >= received_count && (polling || received_count > 0)) {
        received_count = read(link->file, received, sizeof received);
        received_next = 0;
    }
    *link->rx_valid = byte_time && received_next < received_count;
    if (*link->rx_valid)
        *link->rx_data = received[received_next++];
    return moved || *link->rx_valid;
}

bool console_tick(struct link *link)
{
    *link->tx_ready = 1;
    if (*link->tx_valid)
        transmit(link->file, link->tx_data, 1);
    return *link->tx_valid;
}
