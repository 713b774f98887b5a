/* Escape sequences that the launcher and the review both send. */
#ifndef WICKET_COMMON_TTY_H
#define WICKET_COMMON_TTY_H

/* Undoes what a program may have left set that would hide, garble or answer what comes next. */
#define TTY_RESET                                                                                  \
    "\030\033\\\033<\033[4i"                     /* an unfinished sequence, VT52, the printer */   \
    "\033[?2026l\033[?1047l"                     /* frozen drawing, the alternate screen */        \
    "\0337\033[?69l\033[r\0338"                  /* margins, keeping the cursor where it is */     \
    "\033[0m\033(B\017\033]8;;\033\\"            /* attributes, character sets, a hyperlink */     \
    "\033]104\033\\\033]110\033\\\033]111\033\\" /* redefined colours */                           \
    "\033[?25h\033[?7h\033[4l"                   /* the cursor, wrapping, insertion */             \
    "\033[?9;1000;1002;1003;1004;1006l"          /* reports of the mouse and the focus */          \
    "\033[<99u\033[>4;0m\033[?1l\033>"           /* other encodings of keys */                     \
    "\n\033[J"

#endif
