add_library(scheduler STATIC job_state.c scheduler.c)
