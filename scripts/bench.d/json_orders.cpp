// A workload for "JSON for Modern C++": reads an order from each line, and prints it with its sum.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

int main(int, char** argv) {
  std::ifstream orders(argv[1]);
  for (std::string line; std::getline(orders, line);) {
    nlohmann::json order = nlohmann::json::parse(line);
    double sum = 0;
    for (const nlohmann::json& item : order["items"])
      sum += item["count"].get<int>() * item["price"].get<double>();
    order["owed"] = order["paid"].get<bool>() ? 0 : sum;
    std::cout << order.dump(2) << '\n';
  }
}
