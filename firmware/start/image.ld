/* The layout of every image. `satlin build` gives the two origins, and itself checks the sizes, so
   that it can say what would fit. It also writes ram_constants.ld. */
ENTRY(satlin_reset)

SECTIONS {
    .text satlin_flash_start : {
        KEEP(*(.boot))
        KEEP(*(.vectors))
        *(.text .text.*)
        . = ALIGN(8);
    }
    satlin_data_source = .;
    .data satlin_ram_start : AT(satlin_data_source) {
        satlin_data_begin = .;
        *(.data .data.* .sdata .sdata.*)
        INCLUDE ram_constants.ld
        . = ALIGN(8);
        satlin_data_end = .;
    }
    .rodata satlin_data_source + SIZEOF(.data) : AT(ADDR(.rodata)) {
        *(.rodata .rodata.* .srodata .srodata.*)
    }
    .bss satlin_data_end (NOLOAD) : AT(ADDR(.bss)) {
        *(SORT_BY_ALIGNMENT(.bss*) .sbss .sbss.* COMMON)
        . = ALIGN(8);
        satlin_bss_end = .;
    }
    .init_array : { KEEP(*(.init_array*)) }
    /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}

ASSERT(SIZEOF(.init_array) == 0, "the firmware runs no constructors of global objects")
