#include "console.h"

#include "generated.h"

static void put(char character)
{
    while (CONSOLE_TXFULL) {
    }
    CONSOLE_RXTX = character;
}

void console_text(const char *text)
{
    while (*text)
        put(*text++);
}

void console_number(uint32_t number, uint32_t base)
{
    if (number >= base)
        console_number(number / base, base);
    put("0123456789abcdef"[number % base]);
}
