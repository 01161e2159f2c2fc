/* Reading requests and writing replies. A message is its payload, then a trailer, and it ends
 * where its slot or page does. */
#pragma once
#include <stdbool.h>

#include "generated.h"

#define WORDS(object) (sizeof(object) / sizeof(uint32_t))
#define STATUS_PAGE 0

typedef uint32_t __attribute__((may_alias)) word_t;

struct request {
    struct trailer trailer;
    uint32_t slot;
    uint32_t unread; /* words of the payload */
};

/* Read the trailer in a slot. It means nothing until request_intact has passed. */
void request_peek(struct request *request, uint32_t slot);
bool request_intact(const struct request *request);

/* Copy the next words of the payload. False if it has too few. */
bool request_take(struct request *request, void *into, uint32_t words);

/* Start the rest of the payload on its way. request_wait returns when it has all gone. */
void request_route(struct request *request, enum route route);
void request_wait(void);
/* The same for some of the rest, which stays unread. */
void request_show(const struct request *request, uint32_t skipped, uint32_t words,
                  enum route route);

/* A reply is reply_begin, then exactly that many words, then reply_end. */
void page_begin(uint32_t page, uint32_t words);
void page_end(uint32_t session, uint32_t sequence, enum result result);
void reply_words(const void *from, uint32_t words);

static inline void reply_begin(const struct request *request, uint32_t words)
{
    page_begin(request->slot + 1, words);
}

static inline void reply_word(uint32_t word)
{
    REPLIES_DATA = word;
}
