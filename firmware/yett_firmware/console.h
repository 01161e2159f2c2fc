#pragma once
#include <stdint.h>

void console_text(const char *text);
void console_number(uint32_t number, uint32_t base);
