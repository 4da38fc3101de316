// Marks regions. `tallis stat --regions -e PAPI_DP_OPS -- ./marked` counts them.
#include <tallis/tallis.hpp>

#include <cstdio>
#include <vector>

static void relax(std::vector<double>& grid) {
    const tallis::Region region{"relax"};
    for (std::size_t cell = 1; cell + 1 < grid.size(); ++cell)
        grid[cell] = (grid[cell - 1] + grid[cell + 1]) * 0.5;
}

int main() {
    const tallis::Region region{"solve"};
    std::vector<double> grid(1002);
    grid.front() = 1;
    for (int sweep = 0; sweep < 100; ++sweep) relax(grid);
    std::printf("%.3f\n", grid[1]);
}
