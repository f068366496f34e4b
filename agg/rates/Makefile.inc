noinst_LTLIBRARIES += agg/librates.la
agg_librates_la_SOURCES = \
	agg/rates/rate_amounts.c agg/rates/rate_amounts.h \
	agg/rates/rate_file.c agg/rates/rate_file.h \
	agg/rates/rate_table.c agg/rates/rate_table.h \
	agg/rates/rate_times.c agg/rates/rate_times.h \
	agg/rates/sheet.c agg/rates/sheet.h
agg_librates_la_LIBADD = $(CSV_LIBS)
