/* Names the program that a command runs, and keeps its arguments private. Any thread; nothing allocates. */
#ifndef SONDE_PROGRAM_H
#define SONDE_PROGRAM_H

#include "fold.h"

/* The program is not looked for beyond so many words. */
#define SONDE_PROGRAM_WORDS 64

/* Both add the folded base name of the first program that does the work, or "sh" when unsure. */
void sonde_program_of_line(sonde_draft *draft, sonde_text line);
void sonde_program_of_words(sonde_draft *draft, const sonde_text *words, size_t count);

#endif
