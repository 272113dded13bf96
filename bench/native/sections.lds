/* SPDX-License-Identifier: GPL-2.0 */
/* The tables by which the kernel patches itself, and the bounds of what it may patch. */
SECTIONS
{
	.retpoline_sites : { __retpoline_sites = .; *(.retpoline_sites) __retpoline_sites_end = .; }
	.return_sites : { __return_sites = .; *(.return_sites) __return_sites_end = .; }
	.altinstructions : { __alt_instructions = .; *(.altinstructions) __alt_instructions_end = .; }
}
INSERT AFTER .data;

/* Also from the kernel's own script. */
_stext = __executable_start;
_etext = _end;
__pi__text = _stext;
__pi__end = _etext;
