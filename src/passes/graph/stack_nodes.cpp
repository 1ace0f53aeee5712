#include "passes/graph/stack_nodes.h"

#include "base/escaping.h"
#include "base/text.h"

namespace inlinegrind {

NodeId StackNodes::of_function(FunctionId function) {
  NodeId& node = functions_[function];
  if (!node) node = add_function(function, "");
  return node;
}

NodeId StackNodes::in_context(const std::vector<FunctionId>& context) {
  NodeId& node = contexts_[context];
  if (!node) {
    std::string suffix;
    for (const FunctionId caller : std::span(context).subspan(1))
      suffix.append("'").append(names_.brief(caller));
    node = add_function(context.front(), suffix);
  }
  return node;
}

NodeId StackNodes::of_thread(StringId thread) {
  NodeId& node = threads_[thread];
  if (!node) {
    std::string name = printable(trim(thread ? profile_.strings[thread] : kAllThreadsName));
    if (name.empty() || names_.is_taken(name)) name += name.empty() ? "[thread]" : " [thread]";
    node = add({name}, name);
  }
  return node;
}

NodeId StackNodes::add(CallGraph::Node node, std::string brief) {
  brief_names_.push(std::move(brief));
  return graph_.nodes.push(std::move(node));
}

NodeId StackNodes::add_function(FunctionId id, const std::string& suffix) {
  const Function& function = profile_.functions[id];
  return add({names_.full(id) + suffix, function.module, function.file, function.line},
             std::string(names_.brief(id)) + suffix);
}

NodeId StackNodes::stand_in(NodeId original, NodeId other, StandInKind kind) {
  NodeId& node = stand_ins_[{original, other, kind}];
  if (!node) {
    CallGraph::Node copy = graph_.nodes[original];
    copy.name = name_of({kind, copy.name, brief_names_[other]}, names_.style());
    node = add(std::move(copy), "");
  }
  return node;
}

}  // namespace inlinegrind
