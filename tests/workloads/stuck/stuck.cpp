// A service in the state that its argument names. It prints "ready" once it is in that state.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

static std::mutex catalog, ledger, queue;
static std::condition_variable queued;

namespace {
template <typename T> struct Prices {
	void operator()(const char *query, T)
	{
		char memo[] = "canaryLocal (x) at y.c:1";
		std::lock_guard<std::mutex> guard(catalog);
		std::printf("%s%s", query, memo);
	}
};
}

void look_up_price()
{
	pthread_setname_np(pthread_self(), "canaryThread\"):");
	usleep(100000);
	Prices<void (*)(int)>()("a\") at canaryArgument (b) from c", nullptr);
}

void reload_catalog()
{
	catalog.lock();
	sleep(600);
}

void post_entry()
{
	catalog.lock();
	usleep(100000);
	ledger.lock();
}

void write_audit()
{
	ledger.lock();
	usleep(100000);
	catalog.lock();
}

void next_job()
{
	std::unique_lock<std::mutex> lock(queue);
	queued.wait(lock, [] { return false; });
}

static void start(int count, void (*job)())
{
	while (count--)
		std::thread(job).detach();
}

int main(int, char **words)
{
	std::string state = words[1];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	start(4, next_job);
	start(state == "contended", reload_catalog);
	start(state == "contended" ? 5 : 0, look_up_price);
	start(state == "deadlocked", post_entry);
	start(state == "deadlocked", write_audit);
	usleep(400000);
	std::puts("ready");
	std::fflush(stdout);
	std::getchar();
	_exit(0);
}
