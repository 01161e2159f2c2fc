INCLUDE memory.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text*) *(.rodata* .srodata*) . = ALIGN(4); } > rom
    .data : { *(.data* .sdata*) } > sram
    .bss (NOLOAD) : { _bss_start = .; *(.bss* .sbss* COMMON) . = ALIGN(4); _bss_end = .; } > sram
    .noinit (NOLOAD) : { *(.noinit) _ram_end = .; } > sram
    _stack_top = ORIGIN(sram) + LENGTH(sram);
}

ASSERT(SIZEOF(.data) == 0, "start.S copies no data: every variable must start at zero")
ASSERT(_stack_top - _ram_end >= 1024, "less than 1 KiB is left for the stack")
