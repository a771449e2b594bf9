package graphsink.harness;

import java.io.IOException;
import java.io.OutputStream;
import kafka.Kafka;
import kafka.tools.StorageTool;

/** Formats and runs Kafka in one JVM. Arguments: the properties file and the cluster id. */
public final class Broker {
  private Broker() {}

  public static void main(String[] args) {
    Thread.ofPlatform().daemon().start(Broker::dieWithParent);
    String[] format = {"format", "--ignore-formatted", "-c", args[0], "--cluster-id=" + args[1]};
    int status = StorageTool.execute(format, System.out);
    if (status != 0) {
      System.exit(status);
    }
    Kafka.main(new String[] {args[0]});
  }

  // The parent holds our standard input open, so it ends when the parent does, however that dies.
  private static void dieWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }
}
