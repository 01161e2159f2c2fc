/* The detection loop: gateware scores a batch, and each verdict comes through here. */
#include "commands.h"
#include "mirror/mirror.h"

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
    if (batch.forest >= bank->model.forests)
        return RESULT_NO_SUCH_FOREST;
    uint32_t words = record_words(bank->model.features);
    uint32_t verdict_words = bank->model.verdict_words;
    if (batch.records > (MAX_REPLY_WORDS - 1) / verdict_words ||
        batch.records * words != request->unread)
        return RESULT_BAD_LENGTH;

    ENGINES_LAST_WORD = words - 1;
    bool mirrors = MIRROR_WORDS && bank->mirroring.active;
    if (mirrors)
        mirror_begin(request, bank, batch.records);
    models_select(bank);
    ENGINES_FOREST = batch.forest;
    request_show(request, 0, request->unread, ROUTE_RECORDS);
    reply_begin(request, 1 + batch.records * verdict_words);
    reply_word(bank->version);

    uint32_t attacks = 0, alerts = 0;
    bool can_alert = !alerts_full();
    for (uint32_t record = 1; record <= batch.records; record++) {
        uint32_t verdict = INBOX;
        reply_word(verdict);
        if (mirrors)
            mirror_consider(bank, record - 1, verdict);
        else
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
    if (mirrors)
        mirror_end(request);

    status.firmware.batches++;
    status.firmware.records += batch.records;
    status.firmware.attacks += attacks;
    status.firmware.alerts_dropped += attacks - alerts;
    return models_fault();
}
