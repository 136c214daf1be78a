# For Tern: while (p != end) h = h * k + *p++;
	.text
	.type	hash, @function
hash:
	li	r5,0
.L2:
	lw	r4,0(r1)
	mul	r5,r5,r3
	addi	r1,r1,4
	add	r5,r5,r4
	bne	r1,r2,.L2
	mov	r1,r5
	ret
