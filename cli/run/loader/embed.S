/* The loader travels inside the command, so that sonde and sonde.so are all there is to copy. */
	.section .rodata
	.globl run_loader_start, run_loader_end
run_loader_start:
	.incbin LOADER
run_loader_end:
	.section .note.GNU-stack, "", %progbits
