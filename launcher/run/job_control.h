/*
 * A run is a process group of its own, so the supervisor does for it what a shell does for a job,
 * and passes stops and interrupts on to the job that it is itself a part of.
 */
#ifndef WICKET_LAUNCHER_RUN_JOB_CONTROL_H
#define WICKET_LAUNCHER_RUN_JOB_CONTROL_H

#include <stdbool.h>
#include <sys/types.h>

struct job_control {
    int terminal; /* the controlling one, or -1 */
    pid_t group;  /* the run's, or the one in the run that last had the terminal */
    bool lent;    /* the run has the terminal */
    bool began_in_foreground;
};

/* Lends the terminal at once, unless others in a pipeline may want it. */
void job_control_begin(struct job_control *control, pid_t group);
/* Lends the terminal if it is this job's to lend. */
bool job_control_lend(struct job_control *control);
/* Returns whether the run had the terminal. */
bool job_control_take_back(struct job_control *control);
/* Stops this job as the command was stopped, and returns when it is continued. */
void job_control_suspend(struct job_control *control, int number);
/* Sends the signal to the others in this job, which missed it while the run had the terminal. */
void job_control_relay(int number);
/* Once every process of the run is dead. */
void job_control_end(struct job_control *control);

#endif
