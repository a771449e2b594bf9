package graphsink.harness;

import kafka.Kafka;
import kafka.tools.StorageTool;

/** Formats and runs Kafka in one JVM. Arguments: the properties file and the cluster id. */
public final class Broker {
  private Broker() {}

  public static void main(String[] args) {
    String[] format = {"format", "--ignore-formatted", "-c", args[0], "--cluster-id=" + args[1]};
    int status = StorageTool.execute(format, System.out);
    if (status != 0) {
      System.exit(status);
    }
    Kafka.main(new String[] {args[0]});
  }
}
