/* A gigabit wire with one host on it. Datagrams from a loopback socket go down it as frames, a
 * byte per cycle, and the SoC's frames come back as datagrams. */
#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/if_ether.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>

#include "links.h"

#define HOST_IP (DEVICE_IP + 1)
#define HOST_MAC (DEVICE_MAC + 1)

/* The checksum, the gap, and the next frame's preamble. */
#define CYCLES_BETWEEN_FRAMES (4 + 12 + 8)

struct frame {
    uint16_t alignment;
    struct ether_header ether;
    union {
        struct ether_arp arp;
        struct {
            struct iphdr ip;
            struct udphdr udp;
            uint8_t payload[ETH_DATA_LEN - sizeof(struct iphdr) - sizeof(struct udphdr)];
        };
    };
    size_t length;
};

#define BYTES(of) ((uint8_t *)(of) + offsetof(struct frame, ether))
#define HEADER_BYTES (offsetof(struct frame, payload) - offsetof(struct frame, ether))

/* Clients share the one host on the wire, and their ports tell them apart. */
static in_addr_t client_at_port[UINT16_MAX + 1];
static bool arp_owed;

static void put_address(uint8_t *field, uint64_t address, int bytes)
{
    while (bytes--)
        *field++ = address >> 8 * bytes;
}

static void finish(struct frame *frame, uint16_t type, size_t length)
{
    put_address(frame->ether.ether_dhost, DEVICE_MAC, ETH_ALEN);
    put_address(frame->ether.ether_shost, HOST_MAC, ETH_ALEN);
    frame->ether.ether_type = htons(type);
    frame->length = length < ETH_ZLEN ? ETH_ZLEN : length;
    memset(BYTES(frame) + length, 0, frame->length - length);
}

static void make_arp_reply(struct frame *frame)
{
    frame->arp.ea_hdr = (struct arphdr){
        htons(ARPHRD_ETHER), htons(ETHERTYPE_IP), ETH_ALEN, sizeof(in_addr_t), htons(ARPOP_REPLY)};
    put_address(frame->arp.arp_sha, HOST_MAC, ETH_ALEN);
    put_address(frame->arp.arp_spa, HOST_IP, sizeof(in_addr_t));
    put_address(frame->arp.arp_tha, DEVICE_MAC, ETH_ALEN);
    put_address(frame->arp.arp_tpa, DEVICE_IP, sizeof(in_addr_t));
    finish(frame, ETHERTYPE_ARP, ETH_HLEN + sizeof frame->arp);
}

static uint16_t ip_checksum(const struct iphdr *header)
{
    uint16_t halves[sizeof *header / 2];
    uint32_t sum = 0;
    memcpy(halves, header, sizeof halves);
    for (size_t i = 0; i < sizeof halves / 2; i++)
        sum += halves[i];
    sum = (sum & 0xffff) + (sum >> 16);
    return ~(sum + (sum >> 16));
}

static void take_datagram(int file, struct frame *frame)
{
    struct sockaddr_in client;
    socklen_t client_size = sizeof client;
    ssize_t size = recvfrom(file, frame->payload, sizeof frame->payload, MSG_DONTWAIT,
                            (struct sockaddr *)&client, &client_size);
    if (size < 0)
        return;
    client_at_port[client.sin_port] = client.sin_addr.s_addr;
    frame->udp = (struct udphdr){.source = client.sin_port,
                                 .dest = htons(ETHERBONE_PORT),
                                 .len = htons(sizeof frame->udp + size)};
    frame->ip = (struct iphdr){.version = IPVERSION,
                               .ihl = sizeof frame->ip / 4,
                               .tot_len = htons(sizeof frame->ip + sizeof frame->udp + size),
                               .ttl = IPDEFTTL,
                               .protocol = IPPROTO_UDP,
                               .saddr = htonl(HOST_IP),
                               .daddr = htonl(DEVICE_IP)};
    frame->ip.check = ip_checksum(&frame->ip);
    finish(frame, ETHERTYPE_IP, HEADER_BYTES + size);
}

static void deliver(int file, const struct frame *frame)
{
    uint16_t type = ntohs(frame->ether.ether_type);
    if (type == ETHERTYPE_ARP && frame->arp.arp_op == htons(ARPOP_REQUEST))
        arp_owed = true;
    if (type != ETHERTYPE_IP || frame->ip.protocol != IPPROTO_UDP || frame->length < HEADER_BYTES)
        return;
    size_t size = ntohs(frame->udp.len) - sizeof frame->udp;
    struct sockaddr_in client = {.sin_family = AF_INET,
                                 .sin_port = frame->udp.dest,
                                 .sin_addr.s_addr = client_at_port[frame->udp.dest]};
    if (client.sin_addr.s_addr && size <= frame->length - HEADER_BYTES)
        sendto(file, frame->payload, size, MSG_DONTWAIT, (struct sockaddr *)&client, sizeof client);
}

static bool receive_tick(struct link *link, uint64_t cycle)
{
    static struct frame frame;
    static size_t next;
    static uint64_t free_at;

    if (next == frame.length && cycle >= free_at) {
        next = frame.length = 0;
        if (arp_owed)
            make_arp_reply(&frame);
        else
            take_datagram(link->file, &frame);
        arp_owed = false;
        free_at = cycle + (frame.length ? frame.length + CYCLES_BETWEEN_FRAMES : POLL_CYCLES);
    }
    *link->rx_valid = next < frame.length;
    if (*link->rx_valid)
        *link->rx_data = BYTES(&frame)[next++];
    *link->rx_last = *link->rx_valid && next == frame.length;
    return *link->rx_valid;
}

static bool transmit_tick(struct link *link, uint64_t cycle)
{
    static struct frame frame;
    static uint64_t free_at;
    static bool accepting;

    if (accepting && *link->tx_valid) {
        if (frame.length < ETH_FRAME_LEN)
            BYTES(&frame)[frame.length++] = *link->tx_data;
    } else if (frame.length) {
        deliver(link->file, &frame);
        frame.length = 0;
        free_at = cycle + CYCLES_BETWEEN_FRAMES - 1;
    }
    /* The PHY registers tx_ready, so it takes effect in the next cycle. */
    accepting = cycle >= free_at;
    *link->tx_ready = accepting;
    return frame.length;
}

bool ethernet_tick(struct link *link, uint64_t cycle)
{
    bool receiving = receive_tick(link, cycle);
    return transmit_tick(link, cycle) || receiving;
}
