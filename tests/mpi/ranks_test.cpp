// Properties of merged jobs, beside sums that are worked out the plain way.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "report/compare/comparison.hpp"
#include "report/file/json.hpp"
#include "report/file/storage.hpp"
#include "report/ranks/merger.hpp"
#include "report/ranks/spread.hpp"
#include "report/views/views.hpp"

namespace tallis::report {
namespace {

// A rank with no work never begins the region.
Recording job_with(const std::vector<std::int64_t>& work) {
    Merger merger;
    for (Index rank = 0; rank < next_index(work); ++rank) {
        const Counts own{at(work, rank)};
        Regions regions{.events{{.name = "loads"}}};
        if (own[0] != 0)
            regions.rows.push_back({.name = "solve",
                                    .calls = 1,
                                    .inclusive = own,
                                    .exclusive = own,
                                    .minimum = own,
                                    .maximum = own});
        merger.add({.rank = Rank{rank, next_index(work)}, .regions = regions});
    }
    return merger.finish();
}

Recording sample_job() {
    Recording rank = load(TALLIS_SOURCE_DIR "/tests/report/version-1.json");
    Merger merger;
    for (const int number : {0, 1, 2}) {
        rank.rank = {number, 3};
        merger.add(rank);
    }
    return merger.finish();
}

RC_GTEST_PROP(Job, HasTheSpreadOfAllItsRanks, ()) {
    const auto work = *rc::gen::nonEmpty(rc::gen::container<Counts>(rc::gen::oneOf(
        rc::gen::just<std::int64_t>(0), rc::gen::inRange<std::int64_t>(1, 1LL << 50))));
    const std::int64_t sum = std::accumulate(work.begin(), work.end(), std::int64_t{0});
    RC_PRE(sum != 0);
    const Recording job = from_json(to_json(job_with(work)), "");
    const Series series = RegionSeries{*job.ranks, 0}.inclusive(0);
    const Spread spread = spread_of(series, *job.ranks).value();
    RC_ASSERT(job.regions->rows[0].inclusive[0] == sum);
    RC_ASSERT(spread.minimum == std::ranges::min(work));
    RC_ASSERT(spread.maximum == std::ranges::max(work));
    RC_ASSERT(spread.highest == std::ranges::max_element(work) - work.begin());
    RC_ASSERT(spread.mean == static_cast<long double>(sum) / work.size());
    Counts sorted = work;
    std::ranges::sort(sorted);
    RC_ASSERT(2 * median_of(series) == sorted[work.size() / 2] + sorted[(work.size() - 1) / 2]);
}

RC_GTEST_PROP(Job, HasThePlantedOutlierAndNoOther, (bool is_idle)) {
    const auto size = *rc::gen::inRange<std::size_t>(3, 200);
    Counts work = *rc::gen::container<Counts>(size, rc::gen::inRange<std::int64_t>(1000, 1050));
    RC_ASSERT(outliers_of(job_with(work)).empty());
    const auto planted = *rc::gen::inRange<int>(0, static_cast<int>(size));
    at(work, planted) = is_idle ? 0 : 2000;
    const std::vector<Outliers> found = outliers_of(job_with(work));
    RC_ASSERT(found.size() == 1U);
    RC_ASSERT(found[0].ranks == std::vector{planted});
}

RC_GTEST_PROP(Job, WithAnyNumberChangedIsRefusedOrShown, ()) {
    static const std::string whole = to_json(sample_job());
    std::string text = whole;
    const std::size_t first = text.find("\n\"ranks\"");
    const std::size_t begin = text.find_first_of(
        "0123456789",
        first + *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size() - first - 12)));
    text.replace(
        begin, text.find_first_not_of("0123456789", begin) - begin,
        *rc::gen::element<std::string>("0", "2", "-1", "99", "2147483647", "null", "[]", "1,1",
                                       "9223372036854775807", "-9223372036854775808"));
    try {
        const Recording job = from_json(text, "");
        const ViewOptions all{
            .parts{Part::totals, Part::regions, Part::functions, Part::outliers, Part::ranks}};
        for (const auto view : {table_view, csv_view, html_view})
            RC_ASSERT(!view(job, all).empty());
        compare(with_highest_counts(job), job);
    } catch (const Error& error) {
        RC_ASSERT(std::string{error.what()}.find("Fix: ") != std::string::npos);
    }
}

TEST(Job, KeepsEachRowOfLikeProfilesOnce) {
    const Profile one = *load(TALLIS_SOURCE_DIR "/tests/report/version-1.json").profile;
    const Profile all = *sample_job().profile;
    const auto expect_thrice = [](const auto& rows, const auto& sums, auto counts) {
        ASSERT_EQ(rows.size(), sums.size());
        for (std::size_t row = 0; row < rows.size(); ++row)
            EXPECT_EQ(3 * (rows[row].*counts)[2], (sums[row].*counts)[2]);
    };
    expect_thrice(one.functions, all.functions, &Function::total);
    expect_thrice(one.calls, all.calls, &Call::total);
    expect_thrice(one.frames, all.frames, &Frame::self);
    const auto loads = [](const Profile& profile) {
        std::int64_t sum = 0;
        for (const Line& line : profile.lines) sum += line.self[2];
        return sum;
    };
    EXPECT_EQ(3 * loads(one), loads(all));
}

TEST(Job, RefusesASumThatDoesNotFit) {
    EXPECT_THAT([] { job_with(Counts(5, INT64_MAX / 4)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("64 bits")));
}

TEST(RankList, JoinsNeighbours) {
    EXPECT_EQ(rank_list(std::vector{0, 1, 2, 5, 7, 8}), "0-2, 5, 7-8");
    EXPECT_EQ(rank_list(std::vector{0, 1, 2, 5, 7, 8}, 1), "0-2 and 3 more");
    EXPECT_EQ(missing_ranks({.size = 9, .numbers{1, 2, 5}}), "0, 3-4, 6-8");
}

}  // namespace
}  // namespace tallis::report
