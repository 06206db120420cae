// A shop that is slow in the way that its argument names.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <map>
#include <mutex>
#include <regex>
#include <string>
#include <thread>
#include <vector>

#define APART __attribute__((noinline))

namespace shop {
static volatile size_t sink;
static std::vector<std::string> skus;
static std::mutex ledger;

APART bool is_valid_sku(const std::string &sku)
{
	return std::regex_match(sku, std::regex("[a-z]+-[0-9]{1,8}"));
}

APART size_t position_of(const std::string &sku)
{
	return static_cast<size_t>(std::find(skus.begin(), skus.end(), sku) - skus.begin());
}

template <int Kind> APART size_t make_labels()
{
	std::vector<std::string> labels(20 + Kind, std::string(40, 'x'));
	return labels.back().size();
}

APART void post_entry()
{
	std::lock_guard<std::mutex> held(ledger);
	std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

APART void handle_order(const std::string &fault, size_t number)
{
	const std::string &sku = skus[number * 7919 % skus.size()];
	if (fault == "regex")
		sink = is_valid_sku(sku);
	else if (fault == "search")
		sink = position_of(sku);
	else if (fault == "allocation")
		sink = make_labels<0>() + make_labels<1>() + make_labels<2>() + make_labels<3>() +
		       make_labels<4>() + make_labels<5>();
	else
		post_entry();
}

APART void wait_for_job()
{
	std::mutex mutex;
	std::condition_variable filled;
	std::unique_lock<std::mutex> held(mutex);
	filled.wait(held, [] { return false; });
}
} // namespace shop

int main(int, char **argv)
{
	const std::string fault = argv[1];
	for (int i = 0; i < 20000; i++)
		shop::skus.push_back("article-" + std::to_string(10000000 + i));
	for (int i = 0; i < 8; i++)
		std::thread(shop::wait_for_job).detach();
	auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);
	std::vector<std::thread> clerks(fault == "lock" ? 4 : 1);
	for (auto &clerk : clerks)
		clerk = std::thread([&] {
			for (size_t i = 0; std::chrono::steady_clock::now() < end; i++)
				shop::handle_order(fault, i);
		});
	for (auto &clerk : clerks)
		clerk.join();
}
