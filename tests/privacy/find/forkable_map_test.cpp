#include "privacy/find/forkable_map.h"

#include <gtest/gtest.h>

#include <optional>

namespace tamis {
namespace {

TEST(ForkableMap, ACopyCopiesNoEntry) {
  ForkableMap<int, int> map;
  for (int key = 0; key < 100; ++key) map.edit(key, key);
  ForkableMap<int, int> copy = map;
  copy.edit(100, 100);
  for (int key = 0; key < 100; ++key) EXPECT_EQ(copy.find(key), map.find(key));
}

TEST(ForkableMap, KeepsChangesApart) {
  ForkableMap<int, int> map;
  map.edit(1, 10);
  std::optional copy = map;
  ++copy->edit(1, 0);
  copy->edit(2, 20);
  map.edit(3, 30);
  EXPECT_EQ(*map.find(1), 10);
  EXPECT_EQ(*copy->find(1), 11);
  EXPECT_EQ(map.find(2), nullptr);
  EXPECT_EQ(copy->find(3), nullptr);

  --map.edit(1, 0);
  copy.reset();
  map.edit(4, 40);
  EXPECT_EQ(*map.find(1), 9);
  // Once it is alone again, its own changes are shared too.
  copy = map;
  EXPECT_EQ(*copy->find(3), 30);
  EXPECT_EQ(copy->find(3), map.find(3));
}

}  // namespace
}  // namespace tamis
