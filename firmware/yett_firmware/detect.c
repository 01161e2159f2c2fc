/* The detection loop: gateware scores a batch, and each verdict comes through here. */
#include "commands.h"

enum result command_detect(struct request *request)
{
    struct detect batch;
    if (!request_take(request, &batch, WORDS(batch)))
        return RESULT_BAD_LENGTH;
    const struct bank *bank = models_live();
    if (!bank)
        return RESULT_NO_MODEL;
    if (batch.schema != bank->model.schema)
        return RESULT_WRONG_SCHEMA;
    uint32_t record_words = (bank->model.features + 1) / 2;
    uint32_t verdict_words = bank->model.verdict_words;
    if (batch.records > (MAX_REPLY_WORDS - 1) / verdict_words ||
        batch.records * record_words != request->unread)
        return RESULT_BAD_LENGTH;

    models_select(bank);
    ENGINES_LAST_WORD = record_words - 1;
    request_route(request, ROUTE_RECORDS);
    reply_begin(request, 1 + batch.records * verdict_words);
    reply_word(bank->version);

    uint32_t attacks = 0, alerts = 0;
    bool can_alert = !alerts_full();
    for (uint32_t record = 1; record <= batch.records; record++) {
        uint32_t verdict = INBOX;
        reply_word(verdict);
        for (uint32_t detail = 1; detail < verdict_words; detail++)
            reply_word(INBOX);
        if (verdict & 1u << ATTACK_BIT) {
            attacks++;
            if (can_alert) {
                alerts_raise(status.firmware.records + record, bank->version, verdict);
                alerts++;
                can_alert = !alerts_full();
            }
        }
    }

    status.firmware.batches++;
    status.firmware.records += batch.records;
    status.firmware.attacks += attacks;
    status.firmware.alerts_dropped += attacks - alerts;
    return RESULT_OK;
}
