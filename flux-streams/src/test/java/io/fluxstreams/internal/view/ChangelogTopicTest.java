package io.fluxstreams.internal.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.internal.store.TableSpec.Kind;
import java.lang.ref.WeakReference;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChangelogTopicTest {
    @Test
    void keepsNoEarlierDescription() {
        ChangelogTopic changelog = new ChangelogTopic(new FakeCluster(Kind.PLAIN).here, "app-t-changelog", null);
        WeakReference<ChangelogTopic.LogOffsets> first =
                new WeakReference<>(changelog.describe().block());
        changelog.describe().repeat(3).blockLast();
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            System.gc();
            return first.get() == null;
        });
        assertThat(changelog.describe().block().ends()).hasSize(FakeCluster.PARTITIONS);
    }
}
