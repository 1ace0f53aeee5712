// Follows a heap through its allocations and frees, in one pass and with one entry for each site.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/common/heap_import.h"

namespace inlinegrind {

/// A site's share of the peak is what it held when the heap was largest, which is known only at the
/// end. A growing heap has a new peak at every step, so copying all sites each time would take
/// quadratic time. Instead peaks are numbered, and a site saves its size just before it first
/// changes after a peak.
class HeapReplay {
 public:
  /// A place that allocates.
  using SiteId = Id<struct HeapSiteTag>;

  SiteId add_site() { return sites_.push({}); }

  void allocate(SiteId id, Cost size) {
    Site& site = changing(id);
    add_checked(allocated_, size);  // No other sum is larger.
    site.allocated += size;
    ++site.allocations;
    site.live += size;
    ++site.live_blocks;
    live_ += size;
    highest_since_tick_ = std::max(highest_since_tick_, live_);
    if (live_ > peak_) {
      peak_ = live_;
      ++peak_number_;
    }
  }

  /// Returns false, and does nothing, if the site does not hold such a block.
  bool release(SiteId id, Cost size, bool is_temporary) {
    Site& site = changing(id);
    if (site.live_blocks == 0 || site.live < size) return false;
    site.live -= size;
    --site.live_blocks;
    site.temporaries += is_temporary ? 1 : 0;
    live_ -= size;
    return true;
  }

  /// Says that what came since the last call happened by this time.
  void tick(uint64_t time) {
    time = std::max(time, now_);
    if (curve_.points().empty()) curve_.add({});
    if (highest_since_tick_ > std::max(live_, live_at_tick_))
      curve_.add({now_ + (time - now_) / 2, highest_since_tick_});
    curve_.add({time, live_});
    now_ = time;
    highest_since_tick_ = live_at_tick_ = live_;
  }

  HeapCosts costs_of(SiteId id) const {
    const Site& site = sites_[id];
    HeapCosts costs;
    costs[HeapEvent::kPeakSpace] = site.peak_number == peak_number_ ? site.at_peak : site.live;
    costs[HeapEvent::kInuseSpace] = site.live;
    costs[HeapEvent::kInuseObjects] = site.live_blocks;
    costs[HeapEvent::kAllocSpace] = site.allocated;
    costs[HeapEvent::kAllocObjects] = site.allocations;
    costs[HeapEvent::kTemporaryObjects] = site.temporaries;
    return costs;
  }

  /// Ends the replay.
  HeapCurve take_curve() {
    tick(now_);
    return std::move(curve_);
  }

 private:
  struct Site {
    Cost live = 0;
    Cost live_blocks = 0;
    Cost allocated = 0;
    Cost allocations = 0;
    Cost temporaries = 0;
    /// What the site held at the peak of this number.
    Cost at_peak = 0;
    uint64_t peak_number = 0;
  };

  Site& changing(SiteId id) {
    Site& site = sites_[id];
    if (site.peak_number != peak_number_) {
      site.peak_number = peak_number_;
      site.at_peak = site.live;
    }
    return site;
  }

  IdVector<SiteId, Site> sites_;
  Cost allocated_ = 0;
  Cost live_ = 0;
  Cost peak_ = 0;
  uint64_t peak_number_ = 0;
  HeapCurve curve_;
  uint64_t now_ = 0;
  Cost live_at_tick_ = 0;
  Cost highest_since_tick_ = 0;
};

}  // namespace inlinegrind
