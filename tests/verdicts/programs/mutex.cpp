// Threads hold a mutex for most of their work, a few microseconds at a time.
#include "busy.h"

#include <mutex>
#include <thread>

class Table {
  public:
    CALLED void insert() {
        std::lock_guard<std::mutex> guard(mutex);
        BUSY(0.08);
    }

  private:
    std::mutex mutex;
};

CALLED void hash_key() {
    BUSY(0.02);
}

CALLED void fill(Table *table) {
    for (int i = 0; i < 4000; i++) {
        hash_key();
        table->insert();
    }
}

int main() {
    Table table;
    std::thread first(fill, &table);
    std::thread second(fill, &table);
    first.join();
    second.join();
}
