-- Builds and walks binary trees, and counts words by their length.
local function build(depth)
    if depth == 0 then return {} end
    return { build(depth - 1), build(depth - 1) }
end

local function size(tree)
    return tree[1] and 1 + size(tree[1]) + size(tree[2]) or 1
end

local nodes, lengths = 0, {}
for line in io.lines() do
    for word in line:gmatch("%a+") do lengths[#word] = (lengths[#word] or 0) + 1 end
    nodes = nodes + size(build(#line % 6))
end
print(nodes, lengths[2], lengths[7])
