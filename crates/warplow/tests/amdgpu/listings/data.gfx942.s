	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.text

	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000

	.section .data
	.p2align 2
	.globl "in_lds"
	.protected "in_lds"
	.type "in_lds",@object
"in_lds":
	.byte 255, 255, 255, 255
	.size "in_lds", 4

	.section .bss
	.p2align 3
	.globl "from_stack"
	.protected "from_stack"
	.type "from_stack",@object
"from_stack":
	.zero 8
	.size "from_stack", 8

	.section .data
	.p2align 3
	.globl "address"
	.protected "address"
	.type "address",@object
"address":
	.quad "in_lds"+2
	.size "address", 8

