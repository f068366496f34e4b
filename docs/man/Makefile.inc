man_MANS = man/joulemark.1 man/joulemark.conf.5 man/joulemark-slurm.7
CLEANFILES += $(man_MANS)

# The installed pages give the real directories. troff would turn - into a hyphen.
man/%: docs/man/% Makefile
	$(AM_V_GEN)$(MKDIR_P) man && sed \
	    -e 's|SYSCONFDIR|$(subst -,\\-,$(sysconfdir))|g' \
	    -e 's|LIBDIR|$(subst -,\\-,$(libdir))|g' $< >$@.new && mv $@.new $@
