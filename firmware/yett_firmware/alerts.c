/* The alert queue. Alerts are numbered, and leave only when the host asks for a later one. */
#include "commands.h"

static struct alert queue[ALERT_CAPACITY];

bool alerts_full(void)
{
    return status.alerts_queued == ALERT_CAPACITY;
}

void alerts_raise(uint64_t record, uint32_t version, uint32_t verdict)
{
    uint32_t number = status.first_alert + status.alerts_queued++;
    queue[number % ALERT_CAPACITY] = (struct alert){record, version, verdict};
}

enum result command_alerts(struct request *request)
{
    struct alerts wanted;
    if (!request_take(request, &wanted, WORDS(wanted)) || request->unread ||
        wanted.limit > MAX_REPLY_WORDS / WORDS(struct alert))
        return RESULT_BAD_LENGTH;
    uint32_t acknowledged = wanted.first - status.first_alert;
    if (acknowledged <= status.alerts_queued) {
        status.first_alert += acknowledged;
        status.alerts_queued -= acknowledged;
    }
    uint32_t count = status.alerts_queued < wanted.limit ? status.alerts_queued : wanted.limit;
    reply_begin(request, count * WORDS(struct alert));
    for (uint32_t i = 0; i < count; i++)
        reply_words(&queue[(status.first_alert + i) % ALERT_CAPACITY], WORDS(struct alert));
    return RESULT_OK;
}
