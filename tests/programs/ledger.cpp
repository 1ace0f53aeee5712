// Usage: ledger ROUNDS ENTRIES. Streams, virtual calls and callbacks, which hide more
// than the machine code can tell.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

#define NI __attribute__((noinline))

struct Entry {
  virtual ~Entry() = default;
  virtual void print(std::ostream& out) const = 0;
};

struct Payment : Entry {
  explicit Payment(double value) : amount(value) {}
  void print(std::ostream& out) const override { out << "payment " << amount << '\n'; }
  double amount;
};

struct Refund : Entry {
  explicit Refund(long value) : cents(value) {}
  void print(std::ostream& out) const override { out << "refund " << cents << '\n'; }
  long cents;
};

NI std::string print_all(int count) {
  std::vector<std::unique_ptr<Entry>> entries;
  for (int index = 0; index < count; ++index) {
    if (index % 3 == 0) {
      entries.push_back(std::make_unique<Refund>(index * 7919 % 1000));
    } else {
      entries.push_back(std::make_unique<Payment>(index * 1.25));
    }
  }
  std::ostringstream out;
  for (const auto& entry : entries) entry->print(out);
  return out.str();
}

NI void read_all(const std::string& text,
                 const std::function<void(const std::string&, double)>& visit) {
  std::istringstream in(text);
  std::string kind;
  for (double amount = 0; in >> kind >> amount;) visit(kind, amount);
}

int compare(const void* left, const void* right) {
  const double difference = *static_cast<const double*>(left) - *static_cast<const double*>(right);
  return (difference > 0) - (difference < 0);
}

NI void settle(int count) {
  std::unordered_map<std::string, std::vector<double>> amounts;
  read_all(print_all(count),
           [&](const std::string& kind, double amount) { amounts[kind].push_back(amount); });
  for (auto& [kind, list] : amounts) {
    std::qsort(list.data(), list.size(), sizeof(double), compare);
    std::printf("%s %g\n", kind.c_str(), list[list.size() / 2]);
  }
}

int main(int, char** argv) {
  for (int round = std::atoi(argv[1]); round > 0; --round) settle(std::atoi(argv[2]));
}
