/* Selective mirroring. yett_models/mirroring.py is its reference. */
#pragma once
#include "commands.h"

/* A batch is mirror_begin, then mirror_consider for each verdict's first word, then mirror_end.
 * mirror_consider takes the verdict's other words from the engine, and adds them to the reply. */
void mirror_begin(const struct request *request, const struct bank *bank, uint32_t records);
void mirror_consider(const struct bank *bank, uint32_t record, uint32_t verdict);
void mirror_end(const struct request *request);

/* Queue an entry, and leave room for its record. False if the queue is full. */
bool queue_reserve(const struct mirrored *entry);
/* Copy the records of the entries reserved since the last call, from a batch that began at
 * `position` in the stream. */
void queue_fill(const struct request *request, uint32_t position);

enum result command_mirror(struct request *request);
enum result command_mirrored(struct request *request);
