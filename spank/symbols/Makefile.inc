if WITH_COLLECTOR
pkglibexec_PROGRAMS += spank/joulemark-symbols
endif

spank_joulemark_symbols_SOURCES = \
	spank/symbols/binary.c spank/symbols/binary.h \
	spank/symbols/main.c \
	spank/symbols/names.c spank/symbols/names.h \
	spank/symbols/protocol.h \
	spank/symbols/symbol_table.c spank/symbols/symbol_table.h \
	spank/symbols/unwind.c spank/symbols/unwind.h
spank_joulemark_symbols_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS)
spank_joulemark_symbols_LDADD = common/libcommon.la $(DW_LIBS) -lm
