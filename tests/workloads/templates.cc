// Never run: compiling it is the work, and gives deep stacks in very large libraries.
#include <iostream>
#include <regex>
#include <unordered_map>

int main()
{
	const std::regex setting("(\\w+)=(\\w+)");
	std::unordered_map<std::string, std::string> values;
	std::smatch parts;
	for (std::string line; std::getline(std::cin, line);)
		if (std::regex_match(line, parts, setting))
			values[parts[1]] = parts[2];
	std::cout << values.size() << '\n';
}
