// SPDX-License-Identifier: GPL-2.0
/* The command as a shell's foreground job, on a terminal */
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "kselftest_harness.h"

/* Guest seconds. They only end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

/* Bash goes on with its loop after a job that exits, even with 130. */
#define DIED_OF_CONTROL_C	W_EXITCODE(0, SIGINT)

static int master;
static pid_t job;
static char screen[16384];

/* The test's process plays the shell, so the job is hung up when that ends. */
static bool start(const char *subcommand, const char *script)
{
	int slave;

	/* The leader of a group cannot start a session. */
	setpgid(0, getpgid(getppid()));
	signal(SIGHUP, SIG_IGN);
	if (setsid() < 0 || openpty(&master, &slave, NULL, NULL, NULL) ||
	    ioctl(slave, TIOCSCTTY, 0))
		return false;
	job = fork();
	if (!job) {
		setpgid(0, 0);
		signal(SIGTTOU, SIG_IGN);
		tcsetpgrp(slave, getpid());
		for (int number = 1; number < SIGRTMIN; number++)
			signal(number, SIG_DFL);
		for (int fd = 0; fd < 3; fd++)
			dup2(slave, fd);
		execlp("perfmon", "perfmon", subcommand, "-e", "faults", "sh", "-c", script, NULL);
		_exit(1);
	}
	close(slave);
	return job > 0;
}

static bool shows(const char *text)
{
	while (!strstr(screen, text)) {
		struct pollfd output = { .fd = master, .events = POLLIN };
		size_t used = strlen(screen);

		if (poll(&output, 1, TEST_TIMEOUT_DEFAULT / 2 * 1000) <= 0 ||
		    read(master, screen + used, sizeof(screen) - 1 - used) <= 0) {
			fprintf(stderr, "# no '%s' in '%s'\n", text, screen);
			return false;
		}
	}
	return true;
}

static bool type(const char *keys)
{
	return write(master, keys, strlen(keys)) > 0;
}

static int next_status(void)
{
	int status = -1;

	waitpid(job, &status, WUNTRACED);
	return status;
}

/* The script has begun its output with its own id. */
static bool command_reaches(char wanted)
{
	char path[32], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", atoi(screen));
	while (state != wanted) {
		FILE *file = fopen(path, "r");

		if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
			return false;
		fclose(file);
		usleep(1000);
	}
	return true;
}

/* A signal that comes just before dash's read() has its trap put off until that returns. */
static bool is_ready(void)
{
	return shows("ready") && command_reaches('S');
}

/* Until then, another signal of the same kind would be merged with it. */
static bool has_taken_its_signal(void)
{
	char path[32], line[128];
	bool is_pending = true;

	snprintf(path, sizeof(path), "/proc/%d/status", job);
	while (is_pending) {
		FILE *file = fopen(path, "r");

		if (!file)
			return false;
		while (fgets(line, sizeof(line), file))
			if (!strncmp(line, "ShdPnd:", 7))
				is_pending = strtoull(line + 7, NULL, 16) & 1 << (SIGINT - 1);
		fclose(file);
		usleep(1000);
	}
	return true;
}

TEST(control_c_still_gives_the_report)
{
	ASSERT_TRUE(start("stat", "echo $$ ready; read line"));
	ASSERT_TRUE(is_ready() && type("\003"));
	EXPECT_TRUE(shows(" page-faults  user"));
	EXPECT_EQ(DIED_OF_CONTROL_C, next_status());
}

TEST(a_command_that_handles_control_c_gets_one_and_goes_on)
{
	ASSERT_TRUE(start("stat", "trap 'n=$((n + 1)); echo caught' INT; echo $$ ready; until read line; do :; done; exit $n"));
	ASSERT_TRUE(is_ready() && type("\003"));
	ASSERT_TRUE(shows("caught") && type("\n"));
	EXPECT_TRUE(shows(" page-faults  user"));
	EXPECT_EQ(W_EXITCODE(1, 0), next_status());
}

TEST(a_second_control_c_ends_it_whatever_the_command_does)
{
	ASSERT_TRUE(start("stat", "trap 'echo caught' INT; echo $$ ready; until read line; do :; done"));
	ASSERT_TRUE(is_ready() && type("\003"));
	ASSERT_TRUE(shows("caught") && has_taken_its_signal() && type("\003"));
	EXPECT_TRUE(shows(" page-faults  user"));
	EXPECT_EQ(DIED_OF_CONTROL_C, next_status());
}

/* As an editor does, the command tidies up before it stops itself. */
TEST(control_z_stops_the_command_too)
{
	ASSERT_TRUE(start("stat", "trap 'echo tidied; trap - TSTP; kill -TSTP $$; echo resumed' TSTP; echo $$ ready; until read line; do :; done; exit 7"));
	ASSERT_TRUE(is_ready() && type("\032"));
	ASSERT_TRUE(WIFSTOPPED(next_status()));
	ASSERT_TRUE(shows("tidied") && command_reaches('T'));
	EXPECT_EQ(NULL, strstr(screen, "resumed"));
	kill(-job, SIGCONT);
	ASSERT_TRUE(shows("resumed") && type("\n"));
	EXPECT_TRUE(shows(" page-faults  user"));
	EXPECT_EQ(W_EXITCODE(7, 0), next_status());
}

TEST(record_shows_a_live_count)
{
	ASSERT_TRUE(start("record", "read line"));
	ASSERT_TRUE(shows(" samples\r") && type("\003"));
	EXPECT_TRUE(shows("0 samples lost"));
	EXPECT_EQ(DIED_OF_CONTROL_C, next_status());
}

TEST_HARNESS_MAIN
