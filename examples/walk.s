// For AArch64: for (; p; p = p->next) h = h * 31 + p->value;
walk:
	mov	x1, x0
	mov	x0, 0
.L3:
	ldp	x1, x2, [x1]
	lsl	x3, x0, 5
	sub	x0, x3, x0
	add	x0, x0, x2
	cbnz	x1, .L3
	ret
