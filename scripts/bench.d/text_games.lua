-- A workload for the Lua interpreter, driven by the text file that it is given: patterns, tables,
-- sorting, method calls, closures and arithmetic.
local text = assert(io.open(arg[1])):read("a")

local words, counts, distinct = {}, {}, {}
for word in text:lower():gmatch("%a+") do
  words[#words + 1] = word
  if not counts[word] then distinct[#distinct + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(distinct, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)

local Trie = {}
Trie.__index = Trie
function Trie.new() return setmetatable({ children = {}, ends = 0 }, Trie) end
function Trie:child(letter)
  local child = self.children[letter]
  if not child then
    child = Trie.new()
    self.children[letter] = child
  end
  return child
end
function Trie:size()
  local size = 1
  for _, child in pairs(self.children) do size = size + child:size() end
  return size
end
local trie = Trie.new()
for _, word in ipairs(words) do
  local node = trie
  for index = 1, #word do node = node:child(word:byte(index)) end
  node.ends = node.ends + 1
end

local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local diagonal = row[0]
    row[0] = i
    for j = 1, #b do
      local change = diagonal + (a:byte(i) == b:byte(j) and 0 or 1)
      diagonal, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, change)
    end
  end
  return row[#b]
end
local distances = 0
for index = 2, 8000 do distances = distances + distance(words[index - 1], words[index]) end

local function wrapper(width)
  local lines, line = {}, ""
  return function(word)
    if #line + #word >= width then
      lines[#lines + 1] = string.format("%5d %s", #lines, line)
      line = ""
    end
    line = line .. word .. " "
    return lines
  end
end
local wrap, lines, entropy = wrapper(72), nil, 0
for _, word in ipairs(words) do
  lines = wrap(word)
  entropy = entropy - math.log(counts[word] / #words, 2) / #words
end

-- The cheapest path of words across a page, a sieve, and a few steps of a spring between neighbours.
local cost, sieve, primes, place, speed = {}, {}, 0, {}, {}
for index, word in ipairs(words) do
  cost[index], place[index], speed[index] = #word, #word + 0.0, 0.0
end
for _ = 1, 10 do
  for index = 3, #words - 1 do
    local near, far = cost[index - 1], cost[index - 2]
    cost[index] = (cost[index] + (near < far and near or far)) % 1009
    speed[index] = 0.9 * speed[index] + 0.1 * (place[index - 1] + place[index + 1] - 2 * place[index])
    place[index] = place[index] + speed[index]
  end
end
for number = 1, #text do sieve[number] = true end
for number = 2, #text do
  if sieve[number] then
    primes = primes + 1
    for multiple = number * number, #text, number do sieve[multiple] = false end
  end
end

local masked, changes = table.concat(lines, "\n"):gsub("(%a)(%a*)", function(first, rest) return rest .. first end)

print(#words, distinct[1], trie:size(), distances, #masked, changes, string.format("%.4f", entropy))
print(cost[#words - 1], primes, string.format("%.4f", place[#words // 2]))
