/* Keeps a unit's static constructors and destructors from the loader, which would run them on any
   CPU. The dispatcher runs those of the unit that it chooses. */
SECTIONS {
    .data.rel.ro.weft_startup 0 : ALIGN(8) {
        weft_init_begin = .;
        *(SORT_BY_INIT_PRIORITY(.init_array.*)) *(.init_array)
        weft_init_end = .;
        weft_fini_begin = .;
        *(SORT_BY_INIT_PRIORITY(.fini_array.*)) *(.fini_array)
        weft_fini_end = .;
        QUAD(0) /* So that the section exists. */
    }
}
