/* The placeholders for a thread's time in which no sample could be taken. Each lies below the call
 * path at which the thread left the CPU if that was recorded, and otherwise below the root. */
#ifndef CCT_OFF_CPU_H
#define CCT_OFF_CPU_H

#define BLOCKED_NAME "<blocked>"         /* off the CPU: it waited for something */
#define PREEMPTED_NAME "<preempted>"     /* off the CPU: it could have run, but had no core */
#define IN_KERNEL_NAME "<in kernel>"     /* on the CPU, where only user code was sampled */
#define NOT_SAMPLED_NAME "<not sampled>" /* on the CPU, for all that is known */

#endif
