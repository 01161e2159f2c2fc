/* Which records of a batch are mirrored: the rules, and the token bucket. */
#include "mirror.h"

#define RULES (RULE_RANDOM + 1)

static const uint16_t logs[] = LOG_TABLE;

/* A bit for each record of the batch that the second engine finds far from all it knows. */
static uint32_t novel[MAX_REPLY_WORDS / 32 + 1];
static uint32_t batch_position;

struct votes {
    uint32_t most, total;
    int64_t weighted_logs;
};

static int32_t score_of(uint32_t verdict)
{
    return (int32_t)(verdict << (32 - SCORE_BITS)) >> (32 - SCORE_BITS);
}

static bool has_second_engine(const struct bank *bank)
{
    return bank->novelty_index != bank->engine_index;
}

static int32_t fixed_log2(uint32_t value)
{
    uint32_t octave = 31;
    for (uint32_t step = 16; step; step /= 2)
        if (!(value >> (32 - step)))
            value <<= step, octave -= step;
    return (octave << FRACTION_BITS) + logs[value << 1 >> (32 - LOG_TABLE_BITS)];
}

static uint32_t draw(uint32_t seed, uint32_t position)
{
    uint32_t mixed = (position ^ seed) * 0x9E3779B1u;
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA77u;
    return (mixed ^ mixed >> 15) >> FRACTION_BITS;
}

static struct votes forward_details(const struct bank *bank)
{
    struct votes votes = {0};
    bool needs_logs = bank->mirroring.triggers[RULE_ENTROPY].chance;
    for (uint32_t left = bank->model.verdict_words - 1; left; left--) {
        int32_t sum = INBOX;
        reply_word(sum);
        if (sum <= 0)
            continue;
        votes.total += sum;
        if ((uint32_t)sum > votes.most)
            votes.most = sum;
        if (needs_logs)
            votes.weighted_logs += (int64_t)sum * fixed_log2(sum);
    }
    return votes;
}

static bool passes(const struct bank *bank, enum rule rule, uint32_t record, uint32_t verdict,
                   uint32_t drawn, const struct votes *votes)
{
    int32_t score = score_of(verdict);
    int32_t threshold = bank->mirroring.triggers[rule].threshold, total = votes->total;
    switch (rule) {
    case RULE_SHARE:
        return (int64_t)votes->most << FRACTION_BITS < (int64_t)threshold * total;
    case RULE_MARGIN:
        return score < threshold;
    case RULE_ENTROPY:
        return total && total * ((int64_t)fixed_log2(total) - threshold) > votes->weighted_logs;
    case RULE_NOVELTY:
        return has_second_engine(bank) ? novel[record / 32] >> record % 32 & 1 : score > threshold;
    default:
        return verdict >> ATTACK_BIT || drawn < bank->mirroring.benign_chance;
    }
}

void mirror_begin(const struct request *request, const struct bank *bank, uint32_t records)
{
    batch_position = status.mirror.bucket.position;
    const struct trigger *trigger = &bank->mirroring.triggers[RULE_NOVELTY];
    if (!has_second_engine(bank) || !trigger->chance)
        return;
    models_select(bank);
    ENGINES_SELECTED = bank->novelty_index;
    ENGINES_LAST_VERDICT_WORD = 0;
    ENGINES_LAST_FRONT_WORD = 0;
    request_show(request, 0, request->unread, ROUTE_RECORDS);
    for (uint32_t record = 0; record < records; record++) {
        uint32_t far = score_of(INBOX) > trigger->threshold;
        novel[record / 32] = record % 32 ? novel[record / 32] | far << record % 32 : far;
    }
    status.firmware.records_compared += records;
}

void mirror_consider(const struct bank *bank, uint32_t record, uint32_t verdict)
{
    const struct mirroring *rules = &bank->mirroring;
    struct votes votes = forward_details(bank);
    uint64_t position = status.mirror.bucket.position++;
    int64_t level = status.mirror.bucket.level + (int64_t)rules->rate;
    if (level > rules->burst * TOKEN)
        level = rules->burst * TOKEN;
    status.mirror.bucket.level = level;

    uint32_t drawn = draw(rules->seed, position), reasons = 0;
    bool wanted = false;
    for (enum rule rule = 0; rule < RULES; rule++) {
        const struct trigger *trigger = &rules->triggers[rule];
        if (drawn < trigger->chance && passes(bank, rule, record, verdict, drawn, &votes)) {
            wanted = true;
            reasons |= (level >= (1 + trigger->reserve) * TOKEN) << rule;
        }
    }
    if (!reasons) {
        status.firmware.mirror_over_budget += wanted;
        return;
    }
    struct mirrored entry = {position, bank->version, verdict, reasons, bank->model.features};
    if (queue_reserve(&entry)) {
        status.mirror.bucket.level -= TOKEN;
        status.firmware.mirrored++;
    } else {
        status.firmware.mirror_dropped++;
    }
}

void mirror_end(const struct request *request)
{
    queue_fill(request, batch_position);
}
