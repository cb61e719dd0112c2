/* The memory of a small Cortex-M4, at the addresses of QEMU's mps2-an386. There is no heap. */
MEMORY {
    flash (rx) : ORIGIN = 0, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) } > flash
    .rodata : { *(.rodata*) } > flash
    .data : { *(.data*) KEEP(*(.init_array*)) } > ram
    .bss : { zeros_begin = .; *(.bss*) . = ALIGN(4); zeros_end = .; } > ram
    /DISCARD/ : { *(.ARM.exidx*) }
    stack_top = ORIGIN(ram) + LENGTH(ram);
}

ASSERT(SIZEOF(.data) == 0, "nothing here initialises variables")
ASSERT(SIZEOF(.text) < 32K, "the code must be under 32 KB")
